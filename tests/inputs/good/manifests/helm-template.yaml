---
# Source: menu/templates/ingress.yaml
---
# Source: menu/templates/service.yaml
apiVersion: v1
kind: Service
metadata:
  name: shop-menu
spec:
  ports:
    - port: 80
---
# Source: menu/templates/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop-menu
  labels:
    helm.sh/chart: menu-0.1.0
    app.kubernetes.io/version: "1.16.0"
    app.kubernetes.io/managed-by: Helm
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: menu
  template:
    metadata:
      annotations:
      labels:
        app.kubernetes.io/name: menu
    spec:
      securityContext:
        {}
      containers:
        - name: menu
          securityContext:
            null
          image: "menu:1"
          env:
            - name: CITY
              value: "${store.data.city}"
          resources:
            {}
---
# Source: pos/templates/tests/ready.yaml
apiVersion: v1
kind: Pod
metadata:
  name: pos-is-ready
  annotations:
    "helm.sh/hook": test
spec:
  restartPolicy: Never
  containers:
    - name: probe
      image: registry.example.com/retail/probe:1
