# yaml-language-server: $schema=../rollout.schema.json
apiVersion: rollwave.dev/v1
kind: Rollout
metadata: {name: pos, namespace: retail}
spec:
  manifest: pos.yaml
  inventory: stores.csv
  stages: [1, 10, 100, all]
  soak: 1h
  window: "01:00-05:00"
  timeZone: ${store.data.tz}
  approve: [4]
  approver: other
