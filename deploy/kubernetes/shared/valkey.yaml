apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: finishline-valkey
spec:
  serviceName: finishline-valkey
  selector:
    matchLabels: {app.kubernetes.io/name: finishline-valkey}
  template:
    metadata:
      labels: {app.kubernetes.io/name: finishline-valkey}
    spec:
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, runAsUser: 999, runAsGroup: 999, fsGroup: 999}
      containers:
        - name: valkey
          image: valkey/valkey:9.1-alpine
          # The append-only file keeps what sessions have spent across a restart.
          args: [valkey-server, --dir, /data, --appendonly, "yes", --save, "", --maxmemory, 512mb]
          ports:
            - {name: valkey, containerPort: 6379}
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {cpu: "1", memory: 1Gi}
          readinessProbe:
            exec:
              command: [valkey-cli, -e, ping]
            periodSeconds: 5
          livenessProbe:
            tcpSocket: {port: valkey}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: data, mountPath: /data}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 2Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: finishline-valkey
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: finishline-valkey}
  ports:
    - {name: valkey, port: 6379}
---
# Valkey has no password here, so only the proxy may reach it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: finishline-valkey
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: finishline-valkey}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: finishline}
      ports:
        - port: 6379
