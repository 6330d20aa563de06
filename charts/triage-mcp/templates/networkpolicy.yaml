{{- $policy := .Values.networkPolicy }}
{{- if $policy.enabled }}
{{- range include "triage-mcp.namespaces" . | splitList "," }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: triage-mcp
  namespace: {{ quote . }}
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: triage-mcp
  policyTypes: [Ingress]
  {{- /* A rule without peers would admit everyone, so it is left out. */}}
  ingress:
    {{- with $policy.callers }}
    - from: {{ toJson . }}
      ports: [{port: 8080, protocol: TCP}]
    {{- end }}
    {{- with $policy.scrapers }}
    - from: {{ toJson . }}
      ports: [{port: 9090, protocol: TCP}]
    {{- end }}
{{- if $policy.egress }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: triage-mcp-egress
  namespace: {{ quote . }}
spec:
  podSelector:
    matchLabels:
      {{- include "triage-mcp.selector" "server" | nindent 6 }}
  policyTypes: [Egress]
  egress: {{ toJson $policy.egress }}
{{- end }}
{{- end }}
{{- end }}
