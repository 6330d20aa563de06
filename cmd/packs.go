package cmd

import (
	"github.com/spf13/pflag"

	"github.com/triage-mcp/triage-mcp/server/catalog"
)

// packFlags choose IBM-format tool packs.
type packFlags struct{}

func (p *packFlags) register(*pflag.FlagSet)          {}
func (p *packFlags) paths() []string                  { return nil }
func (p *packFlags) load() (catalog.Resources, error) { return catalog.Resources{}, nil }
func (p *packFlags) hideCatalogTools() bool           { return false }
