apiVersion: apps/v1
kind: Deployment
metadata:
  name: catalog
spec:
  replicas: 2
  selector:
    matchLabels: { app: catalog }
  template:
    metadata:
      labels: { app: catalog }
      annotations: { prometheus.io/scrape: "true", prometheus.io/port: "9090" }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30
      containers:
        - name: catalog
          image: dicast
          args: [serve, catalog, --json]
          envFrom:
            - configMapRef: { name: settings }
          env:
            - name: DICAST_LISTEN
              value: 0.0.0.0:8081
            - name: DICAST_DATABASE_URL
              valueFrom: { secretKeyRef: { name: dicast, key: DICAST_DATABASE_URL } }
            - name: DICAST_NATS_URL
              valueFrom: { secretKeyRef: { name: dicast, key: NATS_CATALOG_URL } }
            - name: DICAST_ADMIN_TOKEN
              valueFrom: { secretKeyRef: { name: dicast, key: DICAST_ADMIN_TOKEN } }
            - name: DICAST_CATALOG_SECRET
              valueFrom: { secretKeyRef: { name: dicast, key: DICAST_CATALOG_SECRET } }
            - name: DICAST_GATEWAY_SECRET
              valueFrom: { secretKeyRef: { name: dicast, key: DICAST_GATEWAY_SECRET } }
          ports:
            - { name: grpc, containerPort: 8081 }
            - { name: monitor, containerPort: 9090 }
          startupProbe: { httpGet: { path: /livez, port: monitor }, periodSeconds: 2, timeoutSeconds: 5, failureThreshold: 60 }
          livenessProbe: { httpGet: { path: /livez, port: monitor }, timeoutSeconds: 5, failureThreshold: 6 }
          readinessProbe: { httpGet: { path: /readyz, port: monitor }, periodSeconds: 5, timeoutSeconds: 5 }
          resources:
            requests: { cpu: 500m, memory: 512Mi, ephemeral-storage: 6Gi } # three packages of 2 GB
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
  name: catalog
spec:
  clusterIP: None # gRPC keeps its connections, so callers must see every replica
  selector: { app: catalog }
  ports:
    - { name: grpc, port: 8081 }
