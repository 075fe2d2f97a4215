apiVersion: apps/v1
kind: Deployment
metadata:
  name: gateway
spec:
  replicas: 2
  selector:
    matchLabels: { app: gateway }
  template:
    metadata:
      labels: { app: gateway }
      annotations: { prometheus.io/scrape: "true", prometheus.io/port: "9090" }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30
      containers:
        - name: gateway
          image: dicast
          args: [serve, gateway, --json]
          envFrom:
            - configMapRef: { name: settings }
          env:
            - name: DICAST_LISTEN
              value: 0.0.0.0:8080
            - name: DICAST_GATEWAY_SECRET
              valueFrom: { secretKeyRef: { name: dicast, key: DICAST_GATEWAY_SECRET } }
          ports:
            - { name: http, containerPort: 8080 }
            - { name: monitor, containerPort: 9090 }
          startupProbe: { httpGet: { path: /livez, port: monitor }, periodSeconds: 2, timeoutSeconds: 5, failureThreshold: 60 }
          livenessProbe: { httpGet: { path: /livez, port: monitor }, timeoutSeconds: 5, failureThreshold: 6 }
          readinessProbe: { httpGet: { path: /readyz, port: monitor }, periodSeconds: 5, timeoutSeconds: 5 }
          resources:
            requests: { cpu: 500m, memory: 256Mi, ephemeral-storage: 4Gi } # two packages of 2 GB
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
            seccompProfile: { type: RuntimeDefault }
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: tmp, emptyDir: {} } # the node's disk, since packages wait there
---
apiVersion: v1
kind: Service
metadata:
  name: gateway
spec:
  selector: { app: gateway }
  ports:
    - { name: http, port: 8080 }
