apiVersion: v1
kind: Pod
metadata: {name: pos}
spec:
  nodeName: store-0001
  containers: [{name: pos, image: "pos:1"}]
