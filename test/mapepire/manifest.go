package mapepire

import "fmt"

// Manifest returns an IBMiSource that trusts the simulator, and its Secret of the
// same name. Each extra line, such as "adHocSQL: true", is added to the spec.
func (s *Server) Manifest(name string, extra ...string) string {
	var text string
	s.locked(func() {
		text = fmt.Sprintf(`---
apiVersion: v1
kind: Secret
metadata: {name: %[1]s}
stringData: {username: %[2]q, password: %[3]q, ca.crt: %[4]q}
---
apiVersion: triagemcp.dev/v1alpha1
kind: IBMiSource
metadata: {name: %[1]s}
spec:
  host: %[5]q
  port: %[6]d
  secretRef: {name: %[1]s}
`, name, s.options.User, s.options.Password, s.CertificatePEM, s.Host, s.Port)
	})
	for _, line := range extra {
		text += "  " + line + "\n"
	}
	return text
}
