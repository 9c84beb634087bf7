import instrumentfs as ifs
from instrumentfs.extraction.jobs import Job
from instrumentfs.extraction.measure import measure_batch
from instrumentfs.features.catalogue import Settings
from instrumentfs.recognition.listening import listen_to_batch
from instrumentfs.steps import in_step


def work(name, stages, log, held=0):
    for stage in range(stages):
        log.append(f"{name}{stage}")
        yield held
    return name


def test_works_take_each_stage_in_turn_and_keep_their_order():
    log = []
    assert in_step([work("a", 3, log), work("b", 0, log), work("c", 2, log)]) == ["a", "b", "c"]
    assert log == ["a0", "c0", "a1", "c1", "a2"]


def test_a_large_work_is_finished_before_the_next_begins():
    log = []
    in_step(work(name, 2, log, held=10**7) for name in "ab")
    assert log == ["a0", "a1", "b0", "b1"]


def test_a_file_gives_the_same_bytes_alone_as_among_others(demo_files):
    jobs = [Job(str(file)) for file in demo_files[::15]]
    jobs.insert(3, Job(__file__))
    for function, settings in [
        (measure_batch, Settings.of("timbre44+robust")),
        (listen_to_batch, ifs.load_model().settings),
    ]:
        together = function(settings, jobs)
        assert together == [function(settings, [job])[0] for job in jobs]
        assert [bool(each.error) for each in together] == [n == 3 for n in range(len(jobs))]
