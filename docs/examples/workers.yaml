# Ten pods of four generator processes each. Build the image as docs/scaling.md shows.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: signalbench-worker
spec:
  replicas: 10
  selector:
    matchLabels: { app: signalbench-worker }
  template:
    metadata:
      labels: { app: signalbench-worker }
    spec:
      containers:
        - name: worker
          image: signalbench:0.2.0
          args: [worker, '--redis=$(REDIS_URL)', --workers=4]
          env:
            - name: REDIS_URL
              valueFrom:
                secretKeyRef: { name: signalbench, key: redis-url }
          resources:
            # No CPU limit: a throttled generator reads as a slow server.
            requests: { cpu: '4', memory: 2Gi }
            limits: { memory: 2Gi }
