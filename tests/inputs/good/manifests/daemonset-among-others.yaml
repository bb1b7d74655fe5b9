---
apiVersion: v1
kind: ConfigMap
metadata: {name: scales}
data: {unit: "${UNIT:kg}"}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: scales}
spec:
  selector:
    matchLabels: &labels {app: scales}
  template:
    metadata:
      labels: *labels
    spec:
      hostNetwork: true
      containers:
        - name: scales
          image: scales:1
          env:
            - name: CITY
              value: ${store.data.city}
            - name: EMPTY
              value:
      volumes:
        - name: settings
          configMap: {name: scales, defaultMode: 0640}
---
