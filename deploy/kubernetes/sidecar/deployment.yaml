apiVersion: apps/v1
kind: Deployment
metadata:
  name: agent
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: agent}
  template:
    metadata:
      labels: {app.kubernetes.io/name: agent}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8788"
    spec:
      # For the application to stop, and then for the proxy's timeouts.shutdown.
      terminationGracePeriodSeconds: 60
      containers:
        - name: agent
          image: agent
          env:
            - {name: OPENAI_BASE_URL, value: "http://127.0.0.1:8787/v1"}
            # SDKs insist on a key. The proxy replaces it with the real one.
            - {name: OPENAI_API_KEY, value: lent-by-finishline}
      initContainers:
        - name: finishline
          image: finishline
          restartPolicy: Always # a sidecar: starts before the application, stops after it
          env:
            - {name: FINISHLINE_CONFIG, value: /etc/finishline/config.yaml}
            # Only this pod can spend the key. Probes and scrapes come from outside it.
            - {name: FINISHLINE_LISTEN, value: "127.0.0.1:8787"}
            - {name: FINISHLINE_ADMIN_LISTEN, value: "0.0.0.0:8788"}
            - {name: GOMEMLIMIT, value: 400MiB}
            - name: OPENAI_API_KEY
              valueFrom:
                secretKeyRef: {name: finishline, key: openai-api-key}
          resources:
            requests: {cpu: 50m, memory: 64Mi}
            # A retried call of max_body_bytes can take the process well past GOMEMLIMIT.
            limits: {cpu: "1", memory: 768Mi}
          ports:
            - {name: proxy-admin, containerPort: 8788}
          # The application starts once this passes.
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
          configMap: {name: finishline-sidecar}
