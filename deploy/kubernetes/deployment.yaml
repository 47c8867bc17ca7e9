apiVersion: apps/v1
kind: Deployment
metadata:
  name: fettle
  labels:
    app.kubernetes.io/name: fettle
spec:
  replicas: 2
  strategy:
    rollingUpdate:
      maxUnavailable: 0
  selector:
    matchLabels:
      app.kubernetes.io/name: fettle
  template:
    metadata:
      labels:
        app.kubernetes.io/name: fettle
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "7458"
    spec:
      automountServiceAccountToken: false
      # These would set FETTLE_* variables after the service's name.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: fettle
      containers:
        - name: fettled
          image: fettle
          args: [--credentials, /etc/fettle, --log-format, json, --threads, "2"]
          env:
            - name: FETTLE_STORE
              valueFrom:
                secretKeyRef: {name: fettle-store, key: url}
          ports:
            - {name: grpc, containerPort: 7457}
            - {name: metrics, containerPort: 7458}
          startupProbe:
            httpGet: {path: /livez, port: metrics}
            periodSeconds: 2
            failureThreshold: 60
          # A replica that has lost the database gets no calls, but is not restarted.
          livenessProbe:
            httpGet: {path: /livez, port: metrics}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 2
            timeoutSeconds: 2
          lifecycle:
            preStop:
              # Serves on until the service has stopped sending it new connections.
              exec:
                command: [sleep, "5"]
          resources:
            requests: {cpu: "2", memory: 4Gi}
            limits: {memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            # The whole folder, since a file mounted by `subPath` does not follow its secret.
            - {name: credentials, mountPath: /etc/fettle, readOnly: true}
      volumes:
        - name: credentials
          secret:
            secretName: fettle-credentials
            defaultMode: 0440
