#include "io/output_file.h"

#include <sys/stat.h>
#include <unistd.h>

#include "io/file_writer.h"
#include "support/expect.h"
#include "support/files.h"

namespace smalti {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;
using Outputs = FolderTest;

TEST_F(Outputs, AppearOnlyOnCommit) {
  OutputFiles outputs(false, {});
  for (const char* name : {"a", "b", "unused"}) outputs.declare(path(name));
  EXPECT_THAT(names(), IsEmpty());
  EXPECT_EQ(outputs.stage(path("a")).filename(), "a");
  write_bytes(outputs.stage(path("a")), "1");
  write_bytes(outputs.stage(path("./b")), "2");
  EXPECT_FALSE(fs::exists(path("a")));
  outputs.commit();
  EXPECT_THAT(names(), ElementsAre("a", "b"));
  EXPECT_EQ(read_bytes(path("a")) + read_bytes(path("b")), "12");
}

TEST_F(Outputs, ReplaceAFileOnlyWhenForcedAndCommitted) {
  const fs::path old = file("a", "old");
  EXPECT_THAT([&] { OutputFiles(false, {}).declare(old); }, Refuses(old.string(), "--force"));
  for (const bool commit : {false, true}) {
    {
      OutputFiles outputs(true, {});
      outputs.declare(old);
      write_bytes(outputs.stage(old), "new");
      if (commit) outputs.commit();
    }
    EXPECT_THAT(names(), ElementsAre("a"));
    EXPECT_EQ(read_bytes(old), commit ? "new" : "old");
  }
}

TEST_F(Outputs, NeverReplaceAnInput) {
  const fs::path input = file("input", "data");
  fs::create_symlink(input, path("soft"));
  fs::create_hard_link(input, path("hard"));
  fs::create_directory_symlink(folder(), path("here"));
  for (const char* given : {"input", "soft"}) {
    for (const char* name : {"input", "soft", "hard", "here/input"}) {
      EXPECT_THAT([&] { OutputFiles(true, {path(given)}).declare(path(name)); },
                  Refuses("is the input"));
    }
  }
}

TEST_F(Outputs, RefusePlacesThatCannotWork) {
  fs::create_directory(path("sub"));
  file("plain", "data");
  ASSERT_EQ(mkfifo(path("pipe").c_str(), 0600), 0);
  OutputFiles outputs(true, {});
  outputs.declare(path("a"));
  EXPECT_THAT([&] { outputs.declare(path("sub/../a")); }, Refuses("two outputs"));
  EXPECT_THAT([&] { outputs.declare(path("sub")); }, Refuses("is a folder"));
  EXPECT_THAT([&] { outputs.declare(path("sub/")); }, Refuses("is a folder"));
  EXPECT_THAT([&] { outputs.declare(path("pipe")); }, Refuses("not a regular file"));
  EXPECT_THAT([&] { outputs.declare(path("none/a")); }, Refuses("none does not exist"));
  EXPECT_THAT([&] { outputs.declare(path("plain/a")); }, Refuses("Not a directory"));
  EXPECT_THAT([&] { outputs.declare(path(std::string(300, 'a'))); }, Refuses("too long"));
  EXPECT_THAT([&] { outputs.declare(""); }, Refuses("empty"));
  EXPECT_THROW(outputs.stage(path("undeclared")), Error);
}

TEST_F(Outputs, RefuseAReadOnlyFolder) {
  if (geteuid() == 0) GTEST_SKIP() << "root may write anywhere";
  fs::permissions(folder(), fs::perms::owner_write, fs::perm_options::remove);
  EXPECT_THAT([&] { OutputFiles(true, {}).declare(path("a")); }, Refuses("not writable"));
}

TEST_F(Outputs, AllStayBackIfANameWasTakenMeanwhile) {
  {
    OutputFiles outputs(false, {});
    for (const char* name : {"a", "b"}) {
      outputs.declare(path(name));
      write_bytes(outputs.stage(path(name)), "ours");
    }
    file("b", "theirs");
    EXPECT_THAT([&] { outputs.commit(); }, Refuses("exists already"));
  }
  EXPECT_THAT(names(), ElementsAre("b"));
  EXPECT_EQ(read_bytes(path("b")), "theirs");
}

TEST_F(Outputs, FailIfAStagedFileWasNotWritten) {
  OutputFiles outputs(false, {});
  outputs.declare(path("a"));
  outputs.stage(path("a"));
  EXPECT_THROW(outputs.commit(), Error);
  EXPECT_FALSE(fs::exists(path("a")));
}

TEST_F(Outputs, ThatWereCommittedAloneOutlastTheRest) {
  {
    OutputFiles outputs(false, {});
    for (const char* name : {"a", "b", "c"}) outputs.declare(path(name));
    const fs::path unfinished = outputs.stage(path("b"));
    write_bytes(outputs.stage(path("a")), "1");
    outputs.commit({{path("a")}});
    write_bytes(unfinished, "2");
    EXPECT_THROW(outputs.commit({{path("a")}}), Error);
  }
  EXPECT_THAT(names(), ElementsAre("a"));
  EXPECT_EQ(read_bytes(path("a")), "1");
}

TEST_F(Outputs, KeepOnlyTheFoldersThatWereThereOrGotAFile) {
  fs::create_directory(path("old"));
  file("plain", "data");
  {
    OutputFiles outputs(false, {});
    for (const char* name : {"old", "unused/deep/", "used/deep"}) outputs.make_folder(path(name));
    EXPECT_THAT([&] { outputs.make_folder(path("plain/a")); }, Refuses("plain is not a folder"));
    outputs.declare(path("used/deep/a"));
    write_bytes(outputs.stage(path("used/deep/a")), "1");
    outputs.commit();
  }
  EXPECT_THAT(names(), ElementsAre("old", "plain", "used"));
}

TEST_F(Outputs, TakeOverFromAKilledJobButNotFromARunningOne) {
  fs::create_directory(path(".smalti-part.a"));
  file(".smalti-part.a/b", "half");
  OutputFiles first(false, {});
  first.declare(path("a"));
  write_bytes(first.stage(path("a")), "1");
  EXPECT_FALSE(fs::exists(path(".smalti-part.a/b")));
  {
    OutputFiles second(false, {});
    second.declare(path("a"));
    EXPECT_THAT([&] { second.stage(path("a")); }, ThrowsMessage<Error>(HasSubstr("another job")));
  }
  first.commit();
  EXPECT_THAT(names(), ElementsAre("a"));
}

TEST_F(Outputs, ClearAwayAKilledJobWhicheverIsStagedFirst) {
  fs::create_directory(path(".smalti-part.a"));
  file(".smalti-part.a/b", "half");
  OutputFiles outputs(false, {});
  outputs.declare(path("a"));
  outputs.declare(path("b"));
  write_bytes(outputs.stage(path("b")), "2");
  write_bytes(outputs.stage(path("a")), "1");
  outputs.commit();
  EXPECT_THAT(names(), ElementsAre("a", "b"));
}

TEST_F(Outputs, NeverPublishAnotherJobsFileWhereLocksDoNotReach) {
  OutputFiles second(false, {});
  second.declare(path("a"));
  {
    OutputFiles first(false, {});
    first.declare(path("a"));
    write_bytes(first.stage(path("a")), "1");
    ASSERT_TRUE(fs::remove(path(".smalti-part.a/.smalti-lock")));
    write_bytes(second.stage(path("a")), "2");
    EXPECT_THROW(first.commit(), Error);
  }
  second.commit();
  EXPECT_EQ(read_bytes(path("a")), "2");
  EXPECT_THAT(names(), ElementsAre("a"));
}

TEST_F(Outputs, SpareAnInputThatAKilledJobLeft) {
  fs::create_directories(path(".smalti-part.a/x"));
  const fs::path input = file(".smalti-part.a/x/a", "half");
  OutputFiles outputs(false, {input});
  outputs.declare(path("a"));
  EXPECT_THROW(outputs.stage(path("a")), InputError);
  EXPECT_EQ(read_bytes(input), "half");
}

TEST_F(Outputs, AFolderThatIsMovedAsOneLosesNothingThatCameMeanwhile) {
  for (const bool force : {false, true}) {
    const std::string name = force ? "forced" : "plain";
    OutputFiles outputs(force, {});
    outputs.make_folder(path(name));
    outputs.declare(path(name) / "a");
    outputs.commit_as_one(path(name), {});
    write_bytes(outputs.stage(path(name) / "a"), "new");
    const fs::path theirs = file(name + (force ? "/notes" : "/a"), "theirs");
    if (force) {
      outputs.commit();
      EXPECT_EQ(read_bytes(path(name) / "a"), "new");
    } else {
      EXPECT_THROW(outputs.commit(), InputError);
    }
    EXPECT_EQ(read_bytes(theirs), "theirs");
  }
}

TEST_F(Outputs, EmptyNoFolderThroughALink) {
  fs::create_directory(path("mine"));
  file("mine/notes", "data");
  fs::create_directory_symlink(path("mine"), path(".smalti-part.a"));
  OutputFiles outputs(false, {});
  outputs.declare(path("a"));
  EXPECT_THAT([&] { outputs.stage(path("a")); }, ThrowsMessage<Error>(HasSubstr("in the way")));
  EXPECT_EQ(read_bytes(path("mine/notes")), "data");
}

TEST(FileWriter, ReportsAFullDisk) {
  for (const std::size_t count : {1, 1 << 20}) {
    const auto write = [&] {
      FileWriter file("/dev/full");
      file.write(std::string(count, 'x').data(), count);
      file.close();
    };
    EXPECT_THAT(write, ThrowsMessage<Error>(HasSubstr("No space left")));
  }
}

}  // namespace
}  // namespace smalti
