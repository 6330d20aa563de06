package tools

func ibmiTools() []*Tool {
	return nil
}
