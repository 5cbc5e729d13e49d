//go:build !darwin

package process

func parent(pid int) int { return int(statField(pid, 4)) }
