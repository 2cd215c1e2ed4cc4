apiVersion: v1
kind: Secret
metadata:
  name: of-hook
  labels: {edition: "{{ .Values.edition }}"}
  annotations: {helm.sh/hook: "pre-install,pre-upgrade"}
data:
  password: {{ randAlphaNum 16 | b64enc }}
---
apiVersion: v1
kind: Secret
metadata:
  name: moved-hook
  namespace: default
  annotations: {helm.sh/hook: pre-install}
{{- range list "post-upgrade" "pre-delete" "post-delete" }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ . }}-hook
  annotations: {helm.sh/hook: {{ . }}}
{{- end }}
