apiVersion: example.com/v1
kind: Backup
metadata:
  name: nightly
spec:
  image: backup:1.4
  mode: incr
  timeout: 90s
  schedule: 0 3 * * *
  targets:
  - dir: /var/lib/data
  legacyFlags: [--one-file-system]
