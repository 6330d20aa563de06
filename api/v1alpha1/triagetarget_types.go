package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// TriageTarget is one Liberty or WebSphere server, reached over SSH.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=triage
type TriageTarget struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   TriageTargetSpec   `json:"spec"`
	Status TriageTargetStatus `json:"status,omitzero"`
}

// TriageTargetList is a list of TriageTargets.
//
// +kubebuilder:object:root=true
type TriageTargetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []TriageTarget `json:"items"`
}

// SSHLogin says where and as whom to log in.
type SSHLogin struct {
	// Host is a DNS name or an IP address.
	Host string `json:"host"`
	// Port is the SSH port.
	// +kubebuilder:default=22
	Port int32 `json:"port,omitempty"`
	// User is the login name.
	User string `json:"user"`
	// SecretRef names a Secret with ssh-privatekey or password, and optionally passphrase, ssh-certificate and known_hosts.
	SecretRef SecretRef `json:"secretRef"`
	// HostKey is the host's public key, such as "ssh-ed25519 AAAA...". Without it or known_hosts, the first key seen is pinned.
	HostKey string `json:"hostKey,omitempty"`
}

// TriageTargetSpec says how to reach a server and where its files are.
type TriageTargetSpec struct {
	SSHLogin `json:",inline"`
	// DeploymentDirectory holds the server's directory, such as /opt/wlp/usr/servers.
	DeploymentDirectory string `json:"deploymentDirectory"`
	// Application is the server's name.
	Application string `json:"application"`
	// JumpHost is a bastion to connect through.
	JumpHost *SSHLogin `json:"jumpHost,omitempty"`
	// Health overrides the health endpoint found in the server's configuration.
	Health HealthEndpoint `json:"health,omitzero"`
	// TimeZone is an IANA zone for log stamps that name none. The default is the host's.
	TimeZone string `json:"timeZone,omitempty"`
	// ExtraDirectories may be read in addition to Liberty's own.
	ExtraDirectories []string `json:"extraDirectories,omitempty"`
	// Dependencies are host:port pairs to probe beyond those found in the configuration.
	Dependencies []string `json:"dependencies,omitempty"`
	// ProbeAllowList narrows the hosts that a caller may ask check_connectivity to probe, such as "*.corp.example".
	ProbeAllowList []string `json:"probeAllowList,omitempty"`
	// Related names the logs and databases that triage looks at. Without it they are matched by host name.
	Related *Related `json:"related,omitempty"`
}

// HealthEndpoint is where a server answers health checks.
type HealthEndpoint struct {
	// Port is the HTTP or HTTPS port.
	Port int32 `json:"port,omitempty"`
	// URI is a path, such as /health.
	URI string `json:"uri,omitempty"`
}

// Related lists the other systems that explain a server's failures.
type Related struct {
	// SyslogSources are source names within any SyslogRoot.
	SyslogSources []string `json:"syslogSources,omitempty"`
	// IBMiSources are names of IBMiSources.
	IBMiSources []string `json:"ibmiSources,omitempty"`
}

// TriageTargetStatus adds the pinned host keys.
type TriageTargetStatus struct {
	Status `json:",inline"`
	// PinnedHostKeys are the first keys seen for hosts that declare none.
	// +listType=map
	// +listMapKey=address
	PinnedHostKeys []PinnedHostKey `json:"pinnedHostKeys,omitempty"`
}

// PinnedHostKey is the key that a host must present.
type PinnedHostKey struct {
	// Address is host:port.
	Address string `json:"address"`
	// Key is the public key, as in known_hosts.
	Key string `json:"key"`
}
