# A point-of-sale app. rollwave gives each store its own copy, with that store's details filled in.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: pos
  labels:
    app: pos
spec:
  selector:
    matchLabels:
      app: pos
  template:
    metadata:
      labels:
        app: pos
    spec:
      containers:
        - name: pos
          image: registry.example.com/retail/pos:1.4.2
          env:
            - name: STORE
              value: ${store.name}
            - name: ZONE
              value: ${store.zone:-none}
            - name: STORE_ID
              value: ${store.data.id}
            - name: CITY
              value: ${store.data.city}
            - name: TILLS
              value: ${store.data.tills:-2}
            - name: TZ
              value: ${store.data.tz}
          ports:
            - name: http
              containerPort: 8080
          readinessProbe:
            httpGet:
              path: /ready
              port: http
          resources:
            requests:
              cpu: 250m
              memory: 256Mi
            limits:
              memory: 512Mi
