apiVersion: v1
kind: Pod
metadata:
  name: pos
  namespace: billing
spec:
  containers: [{name: pos, image: "pos:1"}]
