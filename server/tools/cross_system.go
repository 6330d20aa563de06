package tools

func crossSystemTools() []*Tool {
	return nil
}
