apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: fettle
  labels:
    app.kubernetes.io/name: fettle
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: fettle
