/* Never run. Recordings that the tests build point into it, and the tests know its lines. */
volatile int counter;

void leaf(void);
void middle(void);

void leaf(void)
{
	counter++;
}

void middle(void)
{
	for (int i = 0; i < 3; i++)
		leaf();
}

int main(void)
{
	middle();
	return 0;
}

static inline __attribute__((always_inline)) void inlined(void)
{
	counter++;
}

void holder(void);

void holder(void)
{
	inlined();
}
