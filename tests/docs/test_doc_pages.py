import pytest

from tests.docs import pages


@pytest.mark.parametrize(
    "page", ["README.md", "docs/quickstart-curl.md", "docs/quickstart-python.md", "docs/client.md"]
)
def test_the_examples_run_and_print_what_the_page_says(deployment, page):
    pages.run(page, deployment.serve())


@pytest.mark.parametrize("promised", ["failed - ...", "two\none"])
def test_output_that_is_missing_or_out_of_order_is_noticed(promised):
    with pytest.raises(AssertionError, match="promises"):
        pages.check_output([promised], "one\ntwo\nfulfilled - it")
