apiVersion: apps/v1
kind: Deployment
metadata:
  name: finishline
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  selector:
    matchLabels: {app.kubernetes.io/name: finishline}
  template:
    metadata:
      labels: {app.kubernetes.io/name: finishline}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8788"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 135 # longer than preStop and timeouts.shutdown together
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: finishline}
      containers:
        - name: finishline
          image: finishline
          env:
            - {name: FINISHLINE_CONFIG, value: /etc/finishline/config.yaml}
            - {name: FINISHLINE_LISTEN, value: "0.0.0.0:8787"}
            - {name: FINISHLINE_ADMIN_LISTEN, value: "0.0.0.0:8788"}
            - {name: GOMEMLIMIT, value: 800MiB}
            - name: OPENAI_API_KEY
              valueFrom:
                secretKeyRef: {name: finishline, key: openai-api-key}
            - name: PROXY_KEYS
              valueFrom:
                secretKeyRef: {name: finishline, key: client-keys}
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {cpu: "2", memory: 1Gi}
          lifecycle:
            preStop:
              sleep: {seconds: 5} # until the Service has stopped sending new calls
          ports:
            - {name: http, containerPort: 8787}
            - {name: proxy-admin, containerPort: 8788}
          startupProbe:
            httpGet: {path: /readyz, port: 8788}
            periodSeconds: 1
            failureThreshold: 30
          readinessProbe:
            httpGet: {path: /readyz, port: 8788}
            periodSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: 8788}
            timeoutSeconds: 5
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: finishline-config, mountPath: /etc/finishline, readOnly: true}
      volumes:
        - name: finishline-config
          configMap: {name: finishline}
---
apiVersion: v1
kind: Service
metadata:
  name: finishline
spec:
  selector: {app.kubernetes.io/name: finishline}
  ports:
    - {name: http, port: 8787, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: finishline
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: finishline}
