# The kubelet renews the token, so an agent that keeps running must read the file again for each request.
apiVersion: v1
kind: Pod
metadata:
  name: list-targets
spec:
  serviceAccountName: agent
  automountServiceAccountToken: false
  restartPolicy: Never
  securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
  containers:
    - name: agent
      image: localhost/triage-mcp:dev # the image that you installed
      args: [call, list_targets, --url, "http://triage-mcp:8080/mcp", --token-file, /var/run/triage-mcp/token]
      securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
      volumeMounts:
        - {name: token, mountPath: /var/run/triage-mcp}
  volumes:
    - name: token
      projected:
        sources:
          - serviceAccountToken: {audience: triage-mcp, path: token}
