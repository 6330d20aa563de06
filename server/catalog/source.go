package catalog

import (
	"github.com/triage-mcp/triage-mcp/api/v1alpha1"
	"github.com/triage-mcp/triage-mcp/server/ibmi"
)

// Source is an IBMiSource.
type Source struct {
	Entry
	Spec   v1alpha1.IBMiSourceSpec
	System *ibmi.System
}

func (b *Builder) source(object *v1alpha1.IBMiSource, resources Resources) *Source {
	s := &Source{Entry: newEntry(v1alpha1.KindIBMiSource, object, object.Status.Status), Spec: object.Spec}
	if _, s.Problem = resources.secret(s.Spec.SecretRef); s.Problem == nil {
		s.System = b.systems.get(s.Name, ibmi.Config{})
	}
	return s
}
