apiVersion: v1
kind: Secret
metadata:
  name: site
  labels: {edition: "{{ .Values.edition }}"}
data:
  token: {{ .Values.token | b64enc }}
  password: {{ lookup "v1" "Secret" .Release.Namespace "site" | dig "data" "password" (randAlphaNum 16 | b64enc) }}
---
apiVersion: v1
kind: Service
metadata: {name: site}
spec:
  ports: [{port: 80}]
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: site-hook
  labels: {edition: "{{ .Values.edition }}"}
  annotations: {helm.sh/hook: "pre-install,pre-upgrade"}
