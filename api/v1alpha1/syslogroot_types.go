package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// SyslogRoot is one collector's directory tree.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=triage
type SyslogRoot struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   SyslogRootSpec `json:"spec"`
	Status Status         `json:"status,omitzero"`
}

// SyslogRootList is a list of SyslogRoots.
//
// +kubebuilder:object:root=true
type SyslogRootList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []SyslogRoot `json:"items"`
}

// SyslogRootSpec says where the logs are.
type SyslogRootSpec struct {
	// Volume holds the logs and is mounted read-only. It is required in a cluster.
	Volume *LogVolume `json:"volume,omitempty"`
	// Path is the tree's directory, relative to the volume. Served from files, it is a local directory.
	Path string `json:"path,omitempty"`
	// TimeZone is an IANA zone for stamps that name none. The default is UTC.
	TimeZone string `json:"timeZone,omitempty"`
	// ReadGroup is a supplemental group for the serving pods, for files with mode 0640.
	ReadGroup *int64 `json:"readGroup,omitempty"`
	// MaxResults caps the lines in one answer.
	// +kubebuilder:default=200
	MaxResults int32 `json:"maxResults,omitempty"`
	// ScanLimit caps the lines read for one answer. Without it only the deadline does.
	ScanLimit int64 `json:"scanLimit,omitempty"`
}

// LogVolume is a volume that holds logs.
type LogVolume struct {
	// PersistentVolumeClaim names a claim in the same namespace.
	PersistentVolumeClaim ClaimRef `json:"persistentVolumeClaim"`
}

// ClaimRef names a PersistentVolumeClaim.
type ClaimRef struct {
	// ClaimName is the claim's name.
	ClaimName string `json:"claimName"`
}
