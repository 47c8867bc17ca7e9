# Replicas that share one PostgreSQL. docs/deployment.md names the two secrets that they need.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - deployment.yaml
  - disruption-budget.yaml
  - service.yaml
images:
  - name: fettle
    newName: fettle # Where you have pushed the image.
    newTag: 0.3.0
