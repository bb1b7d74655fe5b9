apiVersion: v1
data:
  OPEN: "0800"
kind: ConfigMap
metadata:
  name: shop-signs-4fccgk88hf
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop-signs
spec:
  selector:
    matchLabels:
      app: signs
  template:
    metadata:
      labels:
        app: signs
    spec:
      containers:
      - env:
        - name: CITY
          value: ${store.data.city}
        envFrom:
        - configMapRef:
            name: shop-signs-4fccgk88hf
        image: signs:1
        name: signs
