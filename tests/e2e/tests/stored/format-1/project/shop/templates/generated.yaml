{{- define "password" }}{{ randAlphaNum 16 }}{{ end }}
{{- $ca := genCA "shop-ca" 36500 }}
{{- $server := genSignedCert "shop" (list "10.0.0.1") (list "shop.stored.test") 36500 $ca }}
apiVersion: v1
kind: Secret
metadata:
  name: generated
  labels: {edition: "{{ .Values.edition }}"}
data:
  token: {{ .Values.token | b64enc }}
  frozen: {{ .Values.frozen | b64enc }}
  password: {{ randAlphaNum 16 | b64enc }}
  included: {{ include "password" . | b64enc }}
  looked-up: {{ lookup "v1" "Secret" .Release.Namespace "generated" | dig "data" "looked-up" (randAscii 16 | b64enc) }}
  bytes: {{ randBytes 16 }}
  uuid: {{ uuidv4 | b64enc }}
  time: {{ now | unixEpoch | b64enc }}
  ecdsa: {{ genPrivateKey "ecdsa" | b64enc }}
  ed25519: {{ genPrivateKey "ed25519" | b64enc }}
  ca.crt: {{ $ca.Cert | b64enc }}
  tls.crt: {{ $server.Cert | b64enc }}
  tls.key: {{ $server.Key | b64enc }}
---
# This one was there before the Chart, which keeps its password.
apiVersion: v1
kind: Secret
metadata:
  name: moved
  namespace: default
  labels: {edition: "{{ .Values.edition }}"}
data:
  password: {{ randAlphaNum 16 | b64enc }}
