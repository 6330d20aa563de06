package liberty

import "sync"

// futures starts each piece of work once, so that it can begin before it is certain to be needed.
type futures[Key comparable, Result any] struct {
	work    func(Key) Result
	started map[Key]func() Result
}

// start returns a function that waits for the result.
func (f *futures[Key, Result]) start(key Key) func() Result {
	if f.started[key] == nil {
		if f.started == nil {
			f.started = map[Key]func() Result{}
		}
		f.started[key] = sync.OnceValue(func() Result { return f.work(key) })
		go f.started[key]()
	}
	return f.started[key]
}
