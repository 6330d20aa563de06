package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// IBMiSource is one Db2 for i system, reached through Mapepire.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=triage
type IBMiSource struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   IBMiSourceSpec   `json:"spec"`
	Status IBMiSourceStatus `json:"status,omitzero"`
}

// IBMiSourceList is a list of IBMiSources.
//
// +kubebuilder:object:root=true
type IBMiSourceList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []IBMiSource `json:"items"`
}

// IBMiSourceSpec says how to reach the system and what may be run on it.
type IBMiSourceSpec struct {
	// Host is a DNS name or an IP address.
	Host string `json:"host"`
	// Port is Mapepire's port.
	// +kubebuilder:default=8076
	Port int32 `json:"port,omitempty"`
	// SecretRef names a Secret with username and password, and optionally ca.crt.
	SecretRef SecretRef `json:"secretRef"`
	// TLS says how to verify the server. The default is ca.crt from the Secret, or else the public roots.
	TLS SourceTLS `json:"tls,omitzero"`
	// AdHocSQL serves a read-only execute_sql, and allows tools whose whole statement is an argument.
	AdHocSQL bool `json:"adHocSQL,omitempty"`
	// AllowWrites allows tools that have readOnly false.
	AllowWrites bool `json:"allowWrites,omitempty"`
	// AdHocWrites lets ad hoc SQL write. It needs adHocSQL and allowWrites.
	AdHocWrites bool `json:"adHocWrites,omitempty"`
}

// SourceTLS says how to verify Mapepire's certificate.
type SourceTLS struct {
	// Fingerprint is the SHA-256 of the one certificate to accept, in hex.
	Fingerprint string `json:"fingerprint,omitempty"`
	// ServerName is the name to expect in the certificate, when it is not the host.
	ServerName string `json:"serverName,omitempty"`
	// InsecureSkipVerify accepts any certificate, so anyone on the path can read the password.
	InsecureSkipVerify bool `json:"insecureSkipVerify,omitempty"`
}

// IBMiSourceStatus adds the record that keeps a wrong password from being tried twice.
type IBMiSourceStatus struct {
	Status `json:",inline"`
}
