package compiler

import (
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"

	"fixup/internal/sys/dirs"
)

func isProgram(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}

func isScript(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	magic := make([]byte, 4)
	_, _ = file.Read(magic) // a short file is no ELF program either
	return string(magic) != "\x7fELF"
}

// ownerOf returns who root should become to run a program: any other user who could have put it there.
// It is nil if there is no need to change user.
func ownerOf(program string) *syscall.Credential {
	if os.Geteuid() != 0 {
		return nil
	}
	for _, path := range []string{dirs.Real(program), program} {
		for ; path != filepath.Dir(path); path = filepath.Dir(path) {
			var status syscall.Stat_t
			err := syscall.Lstat(path, &status)
			if err == nil && status.Uid != 0 {
				return &syscall.Credential{Uid: status.Uid, Gid: groupOf(status), Groups: groupsOf(status.Uid)}
			}
		}
	}
	return nil
}

// groupOf never lends root's group to the owner of a file that has it.
func groupOf(status syscall.Stat_t) uint32 {
	const noGroup = 65534
	if status.Gid == 0 {
		return noGroup
	}
	return status.Gid
}

func groupsOf(uid uint32) []uint32 {
	account, err := user.LookupId(strconv.Itoa(int(uid)))
	if err != nil {
		return nil
	}
	ids, _ := account.GroupIds() // without them the program has fewer rights, not more
	var groups []uint32
	for _, id := range ids {
		if group, err := strconv.ParseUint(id, 10, 32); err == nil {
			groups = append(groups, uint32(group))
		}
	}
	return groups
}
