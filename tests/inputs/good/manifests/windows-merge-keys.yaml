apiVersion: apps/v1
kind: Deployment
metadata:
  name: labels
  labels: &labels
    app: labels
spec:
  selector:
    matchLabels: *labels
  template:
    metadata:
      labels:
        <<: *labels
        tier: store
    spec:
      containers:
        - name: labels
          image: labels:1
          args:
            - |
              two
              lines
          env:
            - name: CITY
              value: ${store.data.city}
