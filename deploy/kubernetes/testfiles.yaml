apiVersion: apps/v1
kind: Deployment
metadata:
  name: testfiles
spec:
  replicas: 2
  selector:
    matchLabels: { app: testfiles }
  template:
    metadata:
      labels: { app: testfiles }
      annotations: { prometheus.io/scrape: "true", prometheus.io/port: "9090" }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30
      containers:
        - name: testfiles
          image: dicast
          args: [serve, testfiles, --json]
          envFrom:
            - configMapRef: { name: settings }
          env:
            - name: DICAST_LISTEN
              value: 0.0.0.0:8082
            - name: DICAST_S3_ACCESS_KEY
              valueFrom: { secretKeyRef: { name: dicast, key: DICAST_S3_ACCESS_KEY } }
            - name: DICAST_S3_SECRET_KEY
              valueFrom: { secretKeyRef: { name: dicast, key: DICAST_S3_SECRET_KEY } }
            - name: DICAST_CATALOG_SECRET
              valueFrom: { secretKeyRef: { name: dicast, key: DICAST_CATALOG_SECRET } }
            - name: DICAST_JUDGE_SECRET
              valueFrom: { secretKeyRef: { name: dicast, key: DICAST_JUDGE_SECRET } }
          ports:
            - { name: grpc, containerPort: 8082 }
            - { name: monitor, containerPort: 9090 }
          startupProbe: { httpGet: { path: /livez, port: monitor }, periodSeconds: 2, timeoutSeconds: 5, failureThreshold: 60 }
          livenessProbe: { httpGet: { path: /livez, port: monitor }, timeoutSeconds: 5, failureThreshold: 6 }
          readinessProbe: { httpGet: { path: /readyz, port: monitor }, periodSeconds: 5, timeoutSeconds: 5 }
          resources:
            requests: { cpu: 500m, memory: 512Mi, ephemeral-storage: 4Gi } # two packages of 2 GB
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
  name: testfiles
spec:
  clusterIP: None # gRPC keeps its connections, so callers must see every replica
  selector: { app: testfiles }
  ports:
    - { name: grpc, port: 8082 }
