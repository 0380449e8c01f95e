#pragma once

#include "fs/host/saved/archive_reader.hpp"
#include "fs/host/saved/saved_file.hpp"

// Archives, unpacked in memory. One that is inside another stands there as a directory of its own name.
// A support bundle is mostly logs, so it is read twice: for its names, and then for the files that matter.
namespace rdmafs {

bool is_named_like_archive(std::string_view name);

// Its files are all empty. An archive inside it that is damaged gets a warning, and what could be seen of it.
SavedFile::Ptr outline_of(const PackedBytes& archive, std::vector<std::string>& warnings);
// The same for an archive that was found at `path` in a folder, and may itself be damaged.
SavedFile::Ptr outline_of_found(const PackedBytes& archive, const std::string& path,
                                std::vector<std::string>& warnings);

// One of the directories of its outline, with the files' contents.
SavedFile::Ptr unpack(const PackedBytes& archive, const std::string& directory);

}  // namespace rdmafs
