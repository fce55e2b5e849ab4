/* assembly gmp|sha: main -> outer -> a library's hand-written loops. GMP's have no tables, and
 * OpenSSL's have one that reads below the stack pointer. */
#include <gmp.h>
#include <openssl/sha.h>
#include <string.h>
#include <time.h>

__attribute__((noinline)) void outer(int hashes)
{
	static unsigned char data[1 << 20], digest[SHA512_DIGEST_LENGTH];
	mpz_t a, b, product;

	mpz_inits(a, b, product, NULL);
	mpz_ui_pow_ui(a, 3, 20000);
	mpz_ui_pow_ui(b, 7, 12000);
	while (clock() < CLOCKS_PER_SEC / 3) {
		if (hashes)
			SHA512(data, sizeof data, digest);
		for (int i = 0; !hashes && i < 50; i++)
			mpz_mul(product, a, b);
	}
}

int main(int argc, char **argv)
{
	outer(argc > 1 && strcmp(argv[1], "sha") == 0);
	return 0;
}
