{{- $name := include "ferry.name" . }}
{{- $monitoring := .Values.monitoring }}
{{- if $monitoring.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {name: {{ quote $name }}, namespace: {{ quote .Release.Namespace }}, labels: {{ toJson $monitoring.labels }}}
spec:
  selector:
    matchLabels:
      {{- include "ferry.selector" . | nindent 6 }}
  endpoints: [{port: ops}]
{{- end }}
{{- if $monitoring.prometheusRule }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {name: {{ quote $name }}, namespace: {{ quote .Release.Namespace }}, labels: {{ toJson $monitoring.labels }}}
spec:
  {{- .Files.Get "files/alerts.yaml" | replace "job=\"ferry\"" (printf "job=%q" $name) | nindent 2 }}
{{- end }}
{{- if $monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ $name }}-dashboard, namespace: {{ quote .Release.Namespace }}, labels: {grafana_dashboard: "1"}}
data:
  ferry.json: {{ .Files.Get "files/dashboard.json" | toJson }}
{{- end }}
