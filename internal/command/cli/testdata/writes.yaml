apiVersion: example.com/v1
kind: Backup
metadata: {name: fine}
spec: {timeout: 1m}
---
apiVersion: example.com/v1
kind: Backup
metadata: {name: "<wrong> & worse"}
spec:
  mode: partial
  imag: backup:1
  retentionDays: 366
  hooks:
  - name: a
  - name: a
---
apiVersion: v1
kind: ConfigMap
metadata: {name: other}
