package tools

func libertyTools() []*Tool {
	return nil
}
