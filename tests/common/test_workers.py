from contextlib import closing

from diagsim.common.workers import start_workers


def test_threads_take_only_a_few_jobs_ahead_of_the_answers():
    jobs = iter(range(1000))
    with start_workers(2) as workers, closing(workers.map(str, jobs)) as answers:
        assert [next(answers), next(answers)] == ["0", "1"]
    assert next(jobs) < 10
