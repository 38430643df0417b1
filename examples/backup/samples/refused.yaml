# The Policy refuses this one, for two reasons.
apiVersion: example.com/v2
kind: Backup
metadata:
  name: forever
spec:
  retentionDays: 4000
  targets:
  - path: data
