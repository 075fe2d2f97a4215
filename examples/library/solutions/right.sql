SELECT reader, count(*) FROM loans GROUP BY reader HAVING count(*) > 1;
