# A store's whole stack: a till, its database and a migration. Each store gets all of it, in a namespace of its own.
#   rollwave start shop --stack -f shop.yaml --inventory stores.csv
apiVersion: v1
kind: Secret
metadata:
  name: db
stringData:
  password: change-me
---
apiVersion: v1
kind: Service
metadata:
  name: db
spec:
  clusterIP: None
  selector: {app: db}
  ports: [{port: 5432}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: db
  annotations:
    argocd.argoproj.io/sync-wave: "-2"
spec:
  serviceName: db
  selector:
    matchLabels: {app: db}
  template:
    metadata:
      labels: {app: db}
    spec:
      containers:
        - name: db
          image: registry.example.com/retail/db:17.2
          env:
            - name: PASSWORD
              valueFrom:
                secretKeyRef: {name: db, key: password}
          volumeMounts: [{name: data, mountPath: /data}]
          readinessProbe:
            tcpSocket: {port: 8080}
            periodSeconds: 2
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 1Gi}
---
# It runs once the database is up and before the till changes, whenever its template is new.
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: migrate
          image: registry.example.com/retail/migrate:1.4.2
          envFrom: [{secretRef: {name: db}}]
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: till
data:
  DATABASE: db:5432
  STORE: ${store.name}
  TILLS: ${store.data.tills}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: till
spec:
  selector:
    matchLabels: {app: till}
  template:
    metadata:
      labels: {app: till}
    spec:
      containers:
        - name: pos
          image: registry.example.com/retail/pos:1.4.2
          envFrom: [{configMapRef: {name: till}}, {secretRef: {name: db}}]
          readinessProbe:
            tcpSocket: {port: 8080}
            periodSeconds: 2
---
apiVersion: v1
kind: Service
metadata:
  name: till
spec:
  selector: {app: till}
  ports: [{port: 80, targetPort: 8080}]
