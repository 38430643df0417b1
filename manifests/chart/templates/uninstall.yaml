{{- if .Values.uninstallCheck }}
apiVersion: batch/v1
kind: Job
metadata:
  # Helm shows the name when the Job fails.
  name: {{ printf "%.42s-no-crd-depends-on-it" (include "ferry.name" .) }}
  namespace: {{ quote .Release.Namespace }}
  annotations:
    helm.sh/hook: pre-delete
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
    helm.sh/hook-output-log-policy: hook-failed
spec:
  backoffLimit: 0
  activeDeadlineSeconds: 120
  template:
    spec:
      {{- include "ferry.pod" . | nindent 6 }}
      restartPolicy: Never
      containers:
      - {{- include "ferry.container" . | nindent 8 }}
        args:
        - dependents
        {{- include "ferry.identity" . | nindent 8 }}
{{- end }}
