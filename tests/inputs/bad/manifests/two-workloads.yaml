apiVersion: apps/v1
kind: Deployment
metadata: {name: pos}
spec:
  selector: {matchLabels: {app: pos}}
  template:
    metadata: {labels: {app: pos}}
    spec:
      containers:
        - name: pos
          image: pos:1
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: kiosk}
spec:
  selector: {matchLabels: {app: kiosk}}
  template:
    metadata: {labels: {app: kiosk}}
    spec:
      containers:
        - name: kiosk
          image: kiosk:1
