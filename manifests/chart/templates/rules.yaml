{{- if .Values.rules }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "ferry.metadata" . | nindent 2 }}
data:
  rules.yaml: {{ toJson .Values.rules }}
{{- end }}
