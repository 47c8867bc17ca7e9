apiVersion: v1
kind: Service
metadata:
  name: fettle
  labels:
    app.kubernetes.io/name: fettle
spec:
  selector:
    app.kubernetes.io/name: fettle
  ports:
    - {name: tls, port: 7457, targetPort: grpc}
