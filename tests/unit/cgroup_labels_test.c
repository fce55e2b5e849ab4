#include "agent/cgroup_labels.h"
#include "base/text.h"
#include "testing.h"

#include <sys/stat.h>
#include <unistd.h>

#define ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define UID "6f1c2a3b-0000-4d5e-8f70-a1b2c3d4e5f6"
#define UNIT_UID "6f1c2a3b_0000_4d5e_8f70_a1b2c3d4e5f6"

static const char *or_dash(const char *text)
{
	return text ? text : "-";
}

TEST(a_path_gives_the_unit_the_container_and_the_pod)
{
	static const char *const cases[][2] = {
		{ "/", "- - - - -" },
		{ "/system.slice/nginx.service", "nginx.service - - - -" },
		{ "/user.slice/user-1000.slice/user@1000.service/app.slice/vte.scope",
		  "vte.scope - - - -" },
		{ "/system.slice/podman.service", "podman.service - - - -" },
		{ "/system.slice/docker-" ID ".scope", "- " ID " - - -" },
		{ "/docker/" ID "/system.slice/cron.service", "cron.service " ID " - - -" },
		{ "/machine.slice/libpod-conmon-" ID ".scope",
		  "libpod-conmon-" ID ".scope - - - -" },
		{ "/kubepods/burstable/pod" UID "/" ID, "- " ID " " UID " web-0 shop" },
		{ "/kubepods.slice/kubepods-pod" UNIT_UID ".slice/cri-containerd-" ID ".scope",
		  "- " ID " " UID " web-0 shop" },
	};
	char logs[] = "/tmp/plumb-test-XXXXXX";
	struct arena arena = { 0 };

	assert_non_null(mkdtemp(logs));

	const char *pod = arena_format(&arena, "%s/shop_web-0_" UID, logs);

	mkdir(pod, 0700);
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct cgroup_labels labels = cgroup_labels_of(cases[i][0], logs, &arena);

		assert_string_equal(arena_format(&arena, "%s %s %s %s %s", or_dash(labels.unit),
						 or_dash(labels.container), or_dash(labels.pod_uid),
						 or_dash(labels.pod),
						 or_dash(labels.pod_namespace)),
				    cases[i][1]);
	}
	rmdir(pod);
	rmdir(logs);
	arena_free(&arena);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_path_gives_the_unit_the_container_and_the_pod),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
