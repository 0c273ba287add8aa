# One proxy in each application pod. Needs Kubernetes 1.29 or later.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources: [deployment.yaml]

# The generated name holds a hash of the file, so a change rolls the pods.
configMapGenerator:
  - name: finishline-sidecar
    files: [config.yaml]

images:
  - name: finishline
    newName: registry.example.com/finishline
    newTag: dev
  - name: agent
    newName: registry.example.com/agent
    newTag: dev
