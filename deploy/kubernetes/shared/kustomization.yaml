# Replicas behind one Service, sharing turns and budgets through Valkey.
# Needs Kubernetes 1.30 or later.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources: [proxy.yaml, valkey.yaml]

# The generated name holds a hash of the file, so a change rolls the pods.
configMapGenerator:
  - name: finishline
    files: [config.yaml]

images:
  - name: finishline
    newName: registry.example.com/finishline
    newTag: dev
